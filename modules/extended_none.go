//go:build coreagent

package modules

import "playc/modules/module"

func extendedFamilies() [][]*module.Spec { return nil }
