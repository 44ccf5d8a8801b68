package imageproxy

import (
	"strings"
	"testing"
)

func FuzzOnlyImagesGetAType(f *testing.F) {
	f.Add([]byte("\ufeff<?xml version='1.0'?><!-- a --><svg/>"))
	f.Add([]byte("<html><svg/>"))
	f.Fuzz(func(t *testing.T, head []byte) {
		if got := imageType(head); got != "" && !strings.HasPrefix(got, "image/") || isSVG(append([]byte("<html>"), head...)) {
			t.Errorf("got %q", got)
		}
	})
}
