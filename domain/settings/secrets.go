package settings

import (
	"slices"
	"strings"
)

// mask stands for a value in a secret table. Sent back, it keeps that value.
const mask = "__liveagent-masked__"

// Secrets are known by name at any depth, so that a part of the settings that
// this agent only passes back cannot leak one either.
var (
	secretFields = []string{
		"apiKey", "accessToken", "secretAccessKey", "secretKey", "secretId",
		"password", "privateKey", "privateKeyPassphrase",
	}
	// A secret table is an object of strings, or a list of {key or name, value}.
	secretTables = []string{"customHeaders", "headers", "env"}
	// A change to one of these would send the secrets beside it somewhere else.
	destinations = []string{"baseUrl", "url", "host", "command"}
)

// redacted returns a copy of value without its secrets.
func redacted(value any) any {
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = redacted(item)
		}
		return list
	case object:
		clean := object{}
		for name, member := range value {
			switch {
			case slices.Contains(secretFields, name):
				clean[name+"Configured"] = member != nil && member != ""
			case slices.Contains(secretTables, name):
				clean[name] = masked(member)
			default:
				clean[name] = redacted(member)
			}
		}
		return clean
	}
	return value
}

func masked(table any) any {
	switch table := table.(type) {
	case nil:
		return nil
	case object:
		clean := object{}
		for name := range table {
			clean[name] = mask
		}
		return clean
	case []any:
		clean := []any{}
		for _, row := range objects(table) {
			shown := redacted(row).(object)
			shown["value"] = mask
			clean = append(clean, shown)
		}
		return clean
	}
	return mask
}

// restore puts the secrets of stored into incoming, wherever a client sent
// back what redacted had shown it.
func restore(incoming, stored any) {
	switch incoming := incoming.(type) {
	case []any:
		byID := map[string]object{}
		for _, old := range objects(stored) {
			byID[identity(old)] = old
		}
		delete(byID, "")
		for _, item := range incoming {
			entry, _ := item.(object)
			restore(item, byID[identity(entry)])
		}
	case object:
		old, _ := stored.(object)
		restoreObject(incoming, old)
	}
}

func restoreObject(incoming, old object) {
	if slices.ContainsFunc(destinations, func(name string) bool { return !samePlace(text(incoming[name]), text(old[name])) }) {
		old = nil
	}
	for name, member := range incoming {
		if slices.Contains(secretTables, name) {
			incoming[name] = unmasked(member, old[name])
		} else {
			restore(member, old[name])
		}
	}
	for _, name := range secretFields {
		delete(incoming, name+"Configured")
		if sent := text(incoming[name]); sent == "" || sent == mask {
			delete(incoming, name)
			if kept, ok := old[name]; ok {
				incoming[name] = kept
			}
		}
	}
}

// unmasked fills a table's masks from stored, and drops those that it cannot fill.
func unmasked(table, stored any) any {
	known := pairs(stored)
	fill := func(holder object, field, name string) bool {
		if holder[field] != mask {
			return true
		}
		value, ok := known[name]
		holder[field] = value
		return ok
	}
	switch table := table.(type) {
	case object:
		for name := range table {
			if !fill(table, name, name) {
				delete(table, name)
			}
		}
	case []any:
		return slices.DeleteFunc(table, func(item any) bool {
			row, ok := item.(object)
			return !ok || !fill(row, "value", rowName(row))
		})
	case string:
		if table == mask {
			return stored
		}
	}
	return table
}

// pairs reads a secret table of either shape.
func pairs(table any) map[string]string {
	values := map[string]string{}
	members, _ := table.(object)
	for name, value := range members {
		values[name] = text(value)
	}
	for _, row := range objects(table) {
		values[rowName(row)] = text(row["value"])
	}
	delete(values, "")
	return values
}

func rowName(row object) string { return firstText(row, "key", "name") }

func identity(entry object) string { return firstText(entry, "id", "name") }

func firstText(entry object, names ...string) string {
	for _, name := range names {
		if value := text(entry[name]); value != "" {
			return value
		}
	}
	return ""
}

func text(value any) string {
	s, _ := value.(string)
	return strings.TrimSpace(s)
}

func objects(list any) []object {
	items, _ := list.([]any)
	var found []object
	for _, item := range items {
		if entry, ok := item.(object); ok {
			found = append(found, entry)
		}
	}
	return found
}
