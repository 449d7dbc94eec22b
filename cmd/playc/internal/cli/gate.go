package cli

import (
	"github.com/spf13/cobra"

	"playc/builtins/gate"
	"playc/ir/nss"
)

// ShutGate keeps a command from starting any program. Accounts are looked up where no context
// reaches, as for the ~ of a setting, so getent is given up for the whole process.
func ShutGate(cmd *cobra.Command) {
	nss.KeepToFiles()
	cmd.SetContext(gate.Shut(cmd.Context()))
}
