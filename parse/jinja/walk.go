package jinja

// Walk calls visit for each of the nodes and, unless it returns false, for what is within that node.
func Walk(visit func(Node) bool, nodes ...Node) {
	for _, node := range nodes {
		if node != nil && visit(node) {
			walkWithin(visit, node)
		}
	}
}

func walkWithin(visit func(Node) bool, node Node) {
	switch n := node.(type) {
	case *List:
		Walk(visit, n.Items...)
	case *Dict:
		Walk(visit, n.Items...)
	case *Attr:
		Walk(visit, n.X)
	case *Item:
		Walk(visit, n.X, n.Key)
	case *Slice:
		Walk(visit, n.X, n.Bounds[0], n.Bounds[1], n.Bounds[2])
	case *Unary:
		Walk(visit, n.X)
	case *Binary:
		Walk(visit, n.X, n.Y)
	case *Tilde:
		Walk(visit, n.Items...)
	case *Compare:
		Walk(visit, n.Operands...)
	case *Choice:
		Walk(visit, n.Test, n.Then, n.Else)
	case *Call:
		Walk(visit, n.Fn)
		Walk(visit, n.Positional...)
		walkNamed(visit, n.Named)
	case *Filter:
		Walk(visit, n.X)
		Walk(visit, n.Positional...)
		walkNamed(visit, n.Named)
	case *Print:
		Walk(visit, n.X)
	case *If:
		Walk(visit, n.Test)
		Walk(visit, n.Then...)
		Walk(visit, n.Else...)
	case *For:
		Walk(visit, n.Over, n.Target, n.Test)
		Walk(visit, n.Body...)
		Walk(visit, n.Else...)
	case *Do:
		Walk(visit, n.X)
	case *Set:
		Walk(visit, n.X, n.Target)
	case *Capture:
		Walk(visit, n.Body...)
		Walk(visit, n.Filter, n.Target)
	case *With:
		Walk(visit, n.Values...)
		Walk(visit, n.Targets...)
		Walk(visit, n.Body...)
	case *Macro:
		walkNamed(visit, n.Params)
		if n.Call != nil {
			Walk(visit, n.Call)
		}
		Walk(visit, n.Body...)
	case *Block:
		Walk(visit, n.Body...)
	case *Extends:
		Walk(visit, n.File)
	case *Include:
		Walk(visit, n.File)
	case *Import:
		Walk(visit, n.File)
	}
}

func walkNamed(visit func(Node) bool, named []Named) {
	for _, n := range named {
		Walk(visit, n.Value)
	}
}
