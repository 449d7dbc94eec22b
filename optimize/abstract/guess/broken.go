package guess

// The gaps that an operation leaves when it must fail. Their Owner says why.
// Like the others they do no harm until they are used, since a run puts a filter's failure aside too.
const (
	Broken       = MaybeSkipped + 1 + iota
	BrokenByNull // for a null or empty operand, which often only holds the place of a value
)
