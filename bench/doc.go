// Package bench measures a built Patchbay from outside, and Centrifuge beside it. It runs on Linux, by `make bench`.
package bench
