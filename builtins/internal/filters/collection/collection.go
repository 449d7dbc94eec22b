// Package collection holds the filters over lists and dictionaries.
//
// Most are Sparing: a member that is undefined harms only the filter that reads it,
// and a template in a member runs only if it is read.
// None changes its arguments, which other hosts share.
package collection

import (
	"playc/builtins/internal/define"
	"playc/ir"
	"playc/vm"
)

// Rows lists the filters.
func Rows() []define.Row {
	return []define.Row{
		define.New("attr", "obj, name", define.Total2(attr), "Gives an attribute, and never an item.", define.Shallow),
		define.New("batch", "value, linecount, fill_with=none", define.F3(batch), "Cuts a list into lists of one size.", define.Sparing, define.Visits(1)),
		define.New("combinations", "iterable, r", define.F2(combinations), "Lists every choice of r items.", define.Sparing, define.Visits(1)),
		define.New("combine", "", define.F3(combine), "Merges dictionaries; takes recursive and list_merge.", define.Sparing, define.Reading(readsTerms)),
		define.New("community.general.dict", "sequence", define.F1(fromPairs), "Makes a dictionary of pairs.", define.Sparing, define.Reading(readsPairs)),
		define.New("community.general.dict_kv", "value, key", define.F2(dictKV), "Makes a dictionary of one entry.", define.Sparing, define.Opens(0)),
		define.New("community.general.version_sort", "value, reverse=false", define.F2(versionSort), "Sorts version strings.", define.Visits(vm.AllLevels)),
		define.New("dict2items", "mydict, key_name='key', value_name='value'", define.F3(dictToItems), "Lists a dictionary's entries as small dictionaries.", define.Sparing, define.Complains("dict2items requires a dictionary"), define.Opens(1)),
		define.New("dictsort", "value, case_sensitive=false, by='key', reverse=false", define.F4(dictSort), "Lists a dictionary's entries as sorted pairs.", define.Sparing, define.Reading(readsEntries)),
		define.New("difference", "a, b", define.F2(difference), "Lists what is in a and not in b.", define.Visits(vm.AllLevels)),
		define.New("extract", "item, container, morekeys=none", define.F4(extract), "Looks the input up in a container.", define.Sparing, define.Reading(readsKeys)),
		define.New("first", "seq", define.F1(first), "Gives the first item.", define.Shallow),
		define.New("flatten", "mylist, levels=none, skip_nulls=true", define.F3(flatten), "Replaces nested lists with their items.", define.Sparing, define.Reading(readsLists)),
		define.New("groupby", "value, attribute, default=none, case_sensitive=false", define.F5(groupBy), "Lists (grouper, list) pairs, sorted by an attribute.", define.Sparing, readsAttribute(1, vm.AllLevels)),
		define.New("intersect", "a, b", define.F2(intersect), "Lists what is in both.", define.Visits(vm.AllLevels)),
		define.New("items", "value", define.F1(pairs), "Lists a dictionary's entries as pairs.", define.Sparing, define.Opens(1)),
		define.New("items2dict", "mylist, key_name='key', value_name='value'", define.F3(itemsToDict), "Makes a dictionary of a list of small dictionaries.", define.Sparing, define.Complains("items2dict requires a list of dictionaries"), define.Reading(readsKeyAndValue)),
		define.New("join", "value, d='', attribute=none", define.F3(join), "Joins items into text.", define.Sparing, readsAttribute(2, vm.AllLevels)),
		define.New("last", "seq", define.F1(last), "Gives the last item.", define.Shallow),
		define.New("length count", "obj", define.F1(length), "Counts the items or characters.", define.Shallow),
		define.New("list", "value", define.F1(list), "Converts to a list.", define.Sparing, define.Visits(1)),
		define.New("map", "value", define.F4(mapItems), "Applies a filter to each item, or takes an attribute of it.", define.Sparing, define.Reading(readsMapped)),
		define.New("max", "value, case_sensitive=false, attribute=none", define.F3(extreme(1)), "Gives the largest item.", define.Sparing, readsAttribute(2, vm.AllLevels)),
		define.New("min", "value, case_sensitive=false, attribute=none", define.F3(extreme(-1)), "Gives the smallest item.", define.Sparing, readsAttribute(2, vm.AllLevels)),
		define.New("permutations", "iterable, r=none", define.F2(permutations), "Lists every order of r items.", define.Sparing, define.Visits(1)),
		define.New("product", "", define.F2(product), "Lists the Cartesian product; takes repeat.", define.Sparing, define.Visits(1)),
		define.New("reject", "value", define.F4(selecting(false, false)), "Drops the items that pass a test.", define.Sparing, define.Reading(readsItems)),
		define.New("rejectattr", "value", define.F4(selecting(false, true)), "Drops the items whose attribute passes a test.", define.Sparing, define.Reading(readsTested)),
		define.New("rekey_on_member", "data, key, duplicates='error'", define.F3(rekey), "Files dictionaries under one of their values.", define.Sparing, define.Reading(readsKeyOfEach)),
		define.New("reverse", "value", define.F1(reverse), "Reverses a list or a string.", define.Sparing, define.Gives(ir.KindList|ir.KindStr), define.Visits(1)),
		define.New("select", "value", define.F4(selecting(true, false)), "Keeps the items that pass a test.", define.Sparing, define.Reading(readsItems)),
		define.New("selectattr", "value", define.F4(selecting(true, true)), "Keeps the items whose attribute passes a test.", define.Sparing, define.Reading(readsTested)),
		define.New("slice", "value, slices, fill_with=none", define.F3(slice), "Cuts a list into a number of lists.", define.Sparing, define.Visits(1)),
		define.New("sort", "value, reverse=false, case_sensitive=false, attribute=none", define.F4(sortItems), "Sorts items.", define.Sparing, readsAttribute(3, vm.AllLevels)),
		define.New("subelements", "obj, subelements, skip_missing=false", define.F3(subelements), "Pairs each dictionary with each item of one of its lists.", define.Sparing, define.Reading(readsListOfEach)),
		define.New("sum", "iterable, attribute=none, start=0", define.F3(sum), "Adds the items up.", define.Sparing, readsAttribute(1, 1)),
		define.New("symmetric_difference", "a, b", define.F2(symmetricDifference), "Lists what is in just one of the two.", define.Visits(vm.AllLevels)),
		define.New("union", "a, b", define.F2(union), "Lists what is in either.", whenDistinct(unionAtEnd), define.Visits(vm.AllLevels)),
		define.New("unique", "a, case_sensitive=none, attribute=none", define.F3(unique), "Drops repeated items.", define.Sparing, whenDistinct(alreadyUnique), readsAttribute(2, vm.AllLevels)),
		define.New("zip", "", define.F2(zip), "Pairs items up to the end of the shortest list; takes strict.", define.Sparing, define.Visits(1)),
		define.New("zip_longest", "", define.F2(zipLongest), "Pairs items up to the end of the longest list; takes fillvalue.", define.Sparing, define.Visits(1)),
	}
}
