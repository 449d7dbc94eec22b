package languages

import "slices"

// Satisfies reports whether a version is within the bounds of a Python requirement, such as "tox>=4,<5".
func Satisfies(requirement, version string) bool {
	return !slices.ContainsFunc(parseRequirement(requirement).bounds, func(bound string) bool { return !admits(bound, version) })
}
