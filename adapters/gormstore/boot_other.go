//go:build !linux && !darwin

package gormstore

// bootID is unknown here, so a killed gateway counts as a power cut unless the journal syncs.
func bootID() string { return "" }
