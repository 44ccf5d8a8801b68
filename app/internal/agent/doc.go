// Package agent has no code of its own. The packages below it are the headless
// agent's use cases, and its tests drive the whole agent over a real socket.
package agent
