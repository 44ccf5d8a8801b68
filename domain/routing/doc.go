// Package routing decides which client gets which event, when, and in what
// form. Its scope rules bind every link; its throttling, frame numbers and
// backpressure bind the clients of the JSON link. It creates no run events and
// knows no sockets. Values are not safe for concurrent use.
package routing
