package child

import (
	"sync"

	"github.com/patchbay/patchbay/domain/processes"
)

// Tail keeps the end of what a program writes. It is safe for concurrent use.
type Tail struct {
	MaxBytes int

	mu   sync.Mutex
	kept []byte
	cut  bool
}

func (t *Tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, data...)
	if over := len(t.kept) - t.MaxBytes; over > 0 {
		t.kept, t.cut = t.kept[over:], true
	}
	return len(data), nil
}

// Last returns up to maxBytes, as text.
func (t *Tail) Last(maxBytes int) processes.Log {
	t.mu.Lock()
	defer t.mu.Unlock()
	return processes.Tail(t.kept, maxBytes, t.cut)
}
