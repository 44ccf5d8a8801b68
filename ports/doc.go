// Package ports holds the small interfaces between Patchbay's use cases and
// the technology around them, and the values that cross them. Every adapter of
// a port runs that port's suite in package porttest.
package ports
