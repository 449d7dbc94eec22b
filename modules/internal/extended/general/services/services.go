// Package services has the modules that talk to a service: supervisord, dconf, firewalld, ipify and GitHub.
package services

import "playc/modules/module"

// Specs are the package's modules.
var Specs = []*module.Spec{&supervisorSpec, &dconfSpec, &firewalldSpec, &ipifySpec, &releaseSpec}
