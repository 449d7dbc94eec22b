package modules

import "playc/modules/internal/rsync"

// SynchronizeArgs are read by the module and by its action.
type SynchronizeArgs = rsync.Args
