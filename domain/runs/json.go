package runs

import (
	"bytes"
	"encoding/json"
	"iter"
)

// Events pass through as bytes. Decoding them into maps would cost more than
// the rest of a token's path, and would round large integers.

// A member is one "key":value pair of a JSON object.
type member struct {
	key, value []byte
	whole      []byte
}

// objectMembers yields the top-level members of object, which must be a valid JSON object.
func objectMembers(object []byte) iter.Seq[member] {
	return func(yield func(member) bool) {
		for at := skipFiller(object, bytes.IndexByte(object, '{')+1); object[at] != '}'; {
			keyEnd := skipString(object, at)
			valueStart := skipFiller(object, keyEnd)
			end := skipValue(object, valueStart)
			key := object[at+1 : keyEnd-1]
			if bytes.IndexByte(key, '\\') >= 0 {
				key = []byte(stringValue(object[at:keyEnd]))
			}
			if !yield(member{key: key, value: object[valueStart:end], whole: object[at:end]}) {
				return
			}
			at = skipFiller(object, end)
		}
	}
}

func isFiller(c byte) bool { return c <= ' ' || c == ',' || c == ':' }

func skipFiller(text []byte, at int) int {
	for isFiller(text[at]) {
		at++
	}
	return at
}

func skipString(text []byte, at int) int {
	for at++; text[at] != '"'; at++ {
		if text[at] == '\\' {
			at++
		}
	}
	return at + 1
}

func skipValue(text []byte, at int) int {
	for depth := 0; ; {
		switch c := text[at]; {
		case c == '"':
			at = skipString(text, at)
			continue
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c == '}' || isFiller(c)):
			return at
		case c == '}' || c == ']':
			depth--
		}
		at++
	}
}

// startsWith reports whether text is valid JSON whose first token is opener.
func startsWith(text []byte, opener byte) bool {
	return json.Valid(text) && bytes.TrimLeft(text, " \t\r\n")[0] == opener
}

// stringValue is the string that a valid JSON value holds, or "" if it is no string.
func stringValue(value []byte) (text string) {
	if len(value) == 0 || value[0] != '"' {
		return ""
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return string(value[1 : len(value)-1])
	}
	_ = json.Unmarshal(value, &text) // the value is valid
	return text
}

// encode is json.Marshal without the HTML escapes, which would swell source code.
func encode(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // only this package's own types come here
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// membersOf returns a struct's members in the form that events are built from: each after a comma.
func membersOf(value any) []byte {
	object := encode(value)
	if len(object) == len("{}") {
		return nil
	}
	object[0] = ','
	return object[:len(object)-1]
}

// appendString appends text as a JSON string.
func appendString(out []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return append(out, encode(text)...)
		}
	}
	return append(append(append(out, '"'), text...), '"')
}
