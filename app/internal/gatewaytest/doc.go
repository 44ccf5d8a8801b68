// Package gatewaytest tests the whole gateway over loopback sockets, with
// scripted agents and viewers. It has no code but its tests.
//
// Frames are written in protobuf's text format. As a pattern, such a text
// matches a frame that has the values it names, zero values included.
package gatewaytest
