package rayzr

// These read the values of Node.Extra and Node.Properties. A value of another type gives zero.

func list(v any) []any {
	elements, _ := v.([]any)
	return elements
}

func object(v any) map[string]any {
	members, _ := v.(map[string]any)
	return members
}

func first(array any) any {
	if elements := list(array); len(elements) > 0 {
		return elements[0]
	}
	return nil
}

// pair returns the first two numbers of an array.
func pair(array any) (v Vec2) {
	if elements := list(array); len(elements) >= 2 {
		v.X, _ = elements[0].(float64)
		v.Y, _ = elements[1].(float64)
	}
	return v
}
