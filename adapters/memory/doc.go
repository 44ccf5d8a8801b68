// Package memory has an adapter for each port that keeps everything in memory,
// for tests and for programs that embed Patchbay. All are safe for concurrent use.
package memory
