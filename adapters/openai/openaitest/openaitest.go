// Package openaitest is a scripted OpenAI-compatible endpoint, for tests.
package openaitest

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/patchbay/patchbay/ports/porttest"
)

// Models is the endpoint's list of models.
const Models = `{"object":"list","data":[{"id":"scripted"}]}`

type object = map[string]any

// Handler serves /v1. It plays the last message as a porttest.Actor does, and
// passes any other step to other, which may be nil.
func Handler(other func(verb, argument string) error) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(Models)) })
	mux.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Messages []struct{ Role, Content string }
		}
		if json.NewDecoder(r.Body).Decode(&request) != nil || len(request.Messages) == 0 {
			http.Error(w, "no messages", http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		send := func(chunk object) {
			data, _ := json.Marshal(chunk)
			_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
			w.(http.Flusher).Flush()
		}
		delta := func(field string) func(string) {
			return func(text string) { send(object{"choices": []object{{"delta": object{field: text}}}}) }
		}
		last := len(request.Messages) - 1
		actor := porttest.Actor{Say: delta("content"), Think: delta("reasoning_content"), Memory: fmt.Sprint(request.Messages[:last]), Other: other}
		if err := actor.Play(r.Context(), request.Messages[last].Content); err != nil {
			send(object{"error": object{"message": err.Error()}})
			return
		}
		send(object{"choices": []object{{"finish_reason": "stop"}}, "usage": object{"prompt_tokens": 2, "completion_tokens": 3, "total_tokens": 5}})
		_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
	})
	return mux
}
