package credentials_test

import (
	"strings"
	"testing"

	"github.com/patchbay/patchbay/domain/credentials"
)

func TestTokensHaveTheStoredFormOfLiveAgents(t *testing.T) {
	if got, want := credentials.NewAgentToken([32]byte{0xfb, 0xff}), "agt_-_8"+strings.Repeat("A", 40); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	// FIPS 180's vector for "abc".
	if got := credentials.HashOf(" abc\r\n"); got != "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" {
		t.Errorf("got %s", got)
	}
}

func TestPoliciesSayWhenTheGatewayTokenAdmitsAnAgent(t *testing.T) {
	gateway, own := credentials.HashOf("gateway"), credentials.HashOf("own")
	for name, want := range map[string][2]bool{"optional": {true, true}, " When-Issued": {true, false}, "REQUIRED": {false, false}} {
		policy, err := credentials.ParseAgentPolicy(name)
		if got := [2]bool{policy.Admits(gateway, "", gateway), policy.Admits(gateway, own, gateway)}; err != nil || got != want {
			t.Errorf("%s, without and with an own token: got %v, %v, want %v", name, got, err, want)
		}
		if !policy.Admits(own, own, gateway) || policy.Admits(own, "", gateway) || policy.Admits("", "", gateway) {
			t.Errorf("%s misjudges own tokens", name)
		}
	}
	if _, err := credentials.ParseAgentPolicy("always"); err == nil {
		t.Error("an unknown policy was accepted")
	}
}

func TestNamesAreCountedInCharacters(t *testing.T) {
	_, fits := credentials.ParseName(" " + strings.Repeat("书", 64) + " ")
	_, over := credentials.ParseName(strings.Repeat("x", 65))
	if fits != nil || over == nil {
		t.Errorf("64 characters: %v; 65: %v", fits, over)
	}
}
