// Package archives has the modules that pack and unpack tar and zip files.
package archives

import "playc/modules/module"

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&unarchive, &archive}
