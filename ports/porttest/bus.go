package porttest

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/patchbay/patchbay/ports"
)

// Bus checks an adapter. network returns a way onto a new, empty bus.
func Bus(t *testing.T, network func(*testing.T) (connect func() ports.Bus)) {
	run := func(name string, check func(t *testing.T, a, b *Node, connect func() ports.Bus)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			connect := network(t)
			check(t, Join(t, connect(), "a"), Join(t, connect(), "b.* > 节点"), connect)
		})
	}

	run("messages of any size arrive in order", func(_ *testing.T, a, b *Node, _ func() ports.Bus) {
		atA, atB := Lines(a, b)
		random := rand.NewChaCha8([32]byte{1})
		var messages [][]byte
		for i, size := range []int{0, 1, 1 << 20, 1<<20 + 1, 0, 5<<20 - 1} {
			messages = append(messages, make([]byte, size))
			_, _ = random.Read(messages[len(messages)-1])
			for k := range 200 {
				messages = append(messages, []byte(strconv.Itoa(1000*i+k)))
			}
		}
		for _, m := range messages {
			atA.Send(m)
			atB.Send(m)
		}
		for _, m := range messages {
			atA.Expect(m)
			atB.Expect(m)
		}
	})

	run("a break is seen at both ends, and the old line stays dead", func(_ *testing.T, a, b *Node, _ func() ports.Bus) {
		atA, atB := Lines(a, b)
		for round := range 6 {
			oldA, oldB := atA, atB
			for _, e := range [][]*End{{oldA}, {oldB}, {oldA, oldB}}[round%3] {
				e.Break()
				e.Send([]byte("too late"))
			}
			oldA.ExpectDown()
			oldB.ExpectDown()
			atA, atB = Lines(a, b)
			for _, old := range []*End{oldA, oldB} {
				old.Send([]byte("too late"))
				old.Break()
			}
			Exchange(atA, atB)
		}
	})

	run("too much takes the line down", func(_ *testing.T, a, b *Node, _ func() ports.Bus) {
		atA, atB := Lines(a, b)
		atA.Send(make([]byte, ports.MaxLineBytes+1))
		atA.ExpectDown()
		atB.ExpectDown()
		Exchange(Lines(a, b))
	})

	run("a node that leaves is heard out, and the others carry on", func(t *testing.T, a, b *Node, connect func() ports.Bus) {
		bus := connect()
		c := Join(t, bus, "c")
		ab, ba := Lines(a, b)
		ac, ca := Lines(a, c)
		bc, cb := Lines(b, c)
		must(t, bus.Ready())
		Exchange(ab, ba)
		ba.Send([]byte("goodbye"))
		b.Leave()
		ba.Send([]byte("too late"))
		ab.Expect([]byte("goodbye"))
		for _, e := range []*End{ab, ba, bc, cb} {
			e.ExpectDown()
		}
		Exchange(ac, ca)
	})
}
