// Package wasisocket serves on the socket that a WASI host pre-opens. It exists
// only for wasip1. Package net would do, but wazero reports every socket as
// ready, so the runtime's poller spins; this one sleeps between tries.
package wasisocket
