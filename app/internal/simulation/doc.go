// Package simulation runs the gateway's chat, delivery and presence against an
// agent's feed, over lines and a disk that fail as a seed dictates. It has no
// code but its tests.
//
// One goroutine takes each step and then waits for the gateway to come to rest,
// on synctest's clock, so a seed names one schedule. The race detector does not
// know that the clock orders the two, so the tests are built without it.
package simulation
