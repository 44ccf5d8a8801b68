package jsonlink

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzRequestsAreWholeOrRefused(f *testing.F) {
	f.Add([]byte("\ufeff" + `{"type":"req","id":"1","method":"health","params":{}}`))
	f.Fuzz(func(t *testing.T, message []byte) {
		r, err := parseRequest(message)
		if err == nil && (r.ID == "" || r.Method == "" || r.Params != nil && !json.Valid(r.Params)) || len(r.ID) > maxRequestIDBytes {
			t.Errorf("got %.600q, %v", r, err)
		}
	})
}

func TestAnOverlongIDIsNeverEchoed(t *testing.T) {
	if r, err := parseRequest([]byte(`{"id":"` + strings.Repeat("x", maxRequestIDBytes+1) + `"}`)); err == nil || r.ID != "" {
		t.Errorf("got an id of %d bytes, %v", len(r.ID), err)
	}
}
