package platform

// Kernel is what uname tells.
type Kernel struct {
	System, Node, Release, Version, Machine string
}

// Usage is how full a file system is.
type Usage struct {
	BlockSize, FragmentSize int64
	Blocks, FreeBlocks      int64
	Inodes, FreeInodes      int64
}
