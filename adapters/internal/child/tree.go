package child

// Tree is a started program with its descendants. They die with this process,
// even if it is killed. Call Kill or Dismiss, once.
type Tree struct {
	// Mark is the entry of the environment by which the descendants are known, if they have one.
	Mark string
	// Kill kills them all.
	Kill func()
	// Dismiss kills the program's process group, and lets what has left it live on.
	Dismiss func()
}
