package tunnelproxy

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Without allow-same-origin a page has an opaque origin, which can read nothing of the gateway's.
const sandboxPolicy = "sandbox allow-scripts allow-forms allow-modals allow-downloads allow-pointer-lock allow-popups allow-popups-to-escape-sandbox"

const opaqueOrigin = "null"

var notInSandbox = []string{
	// These would act on the gateway's whole origin.
	"Clear-Site-Data", "Service-Worker-Allowed", "Set-Login",
	// With these a sandboxed page could not be opened, or load its own files.
	"Cross-Origin-Opener-Policy", "Cross-Origin-Embedder-Policy", "Cross-Origin-Resource-Policy",
}

// sandbox confines a response, and lets the confined page read it: to that page, its own server is another origin.
func sandbox(h http.Header, r *http.Request) {
	for _, name := range notInSandbox {
		h.Del(name)
	}
	h.Add("Content-Security-Policy", sandboxPolicy)
	h.Add("Vary", "Origin")
	hideAddress(h)
	if r.Header.Get("Origin") == opaqueOrigin {
		h.Set("Access-Control-Expose-Headers", strings.Join(slices.Sorted(maps.Keys(h)), ", "))
		h.Set("Access-Control-Allow-Origin", opaqueOrigin)
		h.Set("Access-Control-Allow-Credentials", "true")
	}
}

// hideAddress keeps a secret address from the sites that a page links to, unless the app has chosen otherwise.
func hideAddress(h http.Header) {
	if h.Get("Referrer-Policy") == "" {
		h.Set("Referrer-Policy", "same-origin")
	}
}

func isSandboxPreflight(r *http.Request) bool {
	return r.Method == http.MethodOptions && r.Header.Get("Origin") == opaqueOrigin && r.Header.Get("Access-Control-Request-Method") != ""
}

// allowPreflight answers for the app, which expects no preflight from its own pages.
func allowPreflight(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Access-Control-Allow-Methods", r.Header.Get("Access-Control-Request-Method"))
	h["Access-Control-Allow-Headers"] = r.Header.Values("Access-Control-Request-Headers")
	h.Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
}
