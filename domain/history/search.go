package history

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/transcript"
)

const (
	// MaxMatches is as many conversations as a search returns.
	MaxMatches     = 50
	maxSearchChars = 200
	// A phone shows two short lines of a snippet, and the match must be in them.
	charsBeforeMatch = 16
	snippetChars     = 120
)

// Search is the phrases that a text must all have, each as Words. A phrase's last word may be a beginning.
type Search []string

// Match is a conversation that a search found. RunID names its latest turn that matches, unless only the title does.
type Match struct {
	Conversation Conversation
	RunID        string
}

// Hit is a match as a user sees it.
type Hit struct {
	Conversation Conversation
	Snippet      string
}

// ParseSearch reads what a user typed. Nothing in it is an operator.
func ParseSearch(typed string) (search Search, err error) {
	if utf8.RuneCountInString(typed) > maxSearchChars {
		return nil, refusal.New(refusal.TooLarge, "A search can have at most %d characters.", maxSearchChars)
	}
	// Chinese is typed with punctuation where English has spaces.
	apart := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("，。、；", r) }
	for term := range strings.FieldsFuncSeq(typed, apart) {
		if phrase := Words(term); phrase != "" {
			search = append(search, phrase)
		}
	}
	if len(search) == 0 {
		return nil, refusal.New(refusal.Invalid, "Type a word or a number to search for.")
	}
	return search, nil
}

// Words returns a text's words in lower case, with a space between each two. Scripts that are written
// without spaces get a word for each character, so that any stretch of them is a phrase.
// Stores index this form, so a change to it needs a migration.
func Words(text string) string {
	var words strings.Builder
	apart := false
	for _, r := range text {
		if r = fold(r); !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) {
			apart = true
			continue
		}
		alone := r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
		if (apart || alone) && words.Len() > 0 {
			words.WriteByte(' ')
		}
		words.WriteRune(r)
		apart = alone
	}
	return words.String()
}

// fold also narrows the full-width letters and digits that an input method types.
func fold(r rune) rune {
	if r >= '！' && r <= '～' {
		r -= '！' - '!'
	}
	return unicode.ToLower(r)
}

// Searchable is the part of a turn that a search looks at: the prompt and the answer's text.
func Searchable(turn transcript.Turn) string {
	return turn.Prompt + "\n" + transcript.New(turn).Answer()
}

// Finds reports whether a text has every phrase.
func (s Search) Finds(text string) bool {
	words := " " + Words(text)
	return !slices.ContainsFunc(s, func(phrase string) bool { return !strings.Contains(words, " "+phrase) })
}

// Snippet returns the stretch of a text in which the first phrase stands.
func (s Search) Snippet(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	folded, at := strings.Map(fold, text), 0
	word, _, _ := strings.Cut(s[0], " ")
	for _, needle := range []string{strings.ReplaceAll(s[0], " ", ""), s[0], word} {
		if i := strings.Index(folded, needle); i >= 0 {
			at = utf8.RuneCountInString(folded[:i])
			break
		}
	}
	runes := []rune(text)
	from := max(0, at-charsBeforeMatch)
	to := min(len(runes), from+snippetChars)
	snippet := string(runes[from:to])
	if from > 0 {
		snippet = "…" + snippet
	}
	if to < len(runes) {
		snippet += "…"
	}
	return snippet
}
