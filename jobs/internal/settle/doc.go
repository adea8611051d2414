// Package settle stores how attempts end, and decides whether their runs are tried
// again. It also hands attempts off to remote workers, which then hold them in place
// of a node.
package settle
