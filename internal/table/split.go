package table

import "strings"

// blanks stands for the separator "any run of spaces and tabs".
const blanks = ' '

// separators lists the candidates, the one that wins a tie first.
var separators = []byte{';', '|', ',', '\t', blanks}

func separatorName(sep byte) string {
	return map[byte]string{';': "semicolons", '|': "bars", ',': "commas", '\t': "tabs", blanks: "blanks"}[sep]
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func trimBlanks(s string) string {
	for s != "" && isBlank(s[0]) {
		s = s[1:]
	}
	for s != "" && isBlank(s[len(s)-1]) {
		s = s[:len(s)-1]
	}
	return s
}

// split appends the fields of text to dst, without the blanks or quotes around them.
// Closed is false if text ends inside a quotation. Among blanks, a # starts a comment.
func split(dst []string, text string, sep byte) (fields []string, closed bool) {
	for i := 0; ; i++ {
		for i < len(text) && isBlank(text[i]) && (sep != '\t' || text[i] == ' ') {
			i++
		}
		if sep == blanks && (i >= len(text) || text[i] == '#') {
			return dst, true
		}
		var quoted string
		if i < len(text) && text[i] == '"' {
			end := closingQuote(text, i+1)
			if end < 0 {
				return append(dst, text[i+1:]), false
			}
			quoted, i = strings.ReplaceAll(text[i+1:end], `""`, `"`), end+1
		}
		start := i
		if sep == blanks {
			for i < len(text) && !isBlank(text[i]) {
				i++
			}
		} else {
			for i < len(text) && text[i] != sep {
				i++
			}
		}
		field := trimBlanks(text[start:i])
		if quoted != "" {
			field = trimBlanks(quoted + field)
		}
		dst = append(dst, field)
		if i >= len(text) {
			return dst, true
		}
	}
}

// closingQuote returns the index of the first quotation mark from i on that is not doubled, or -1.
func closingQuote(text string, i int) int {
	for ; i < len(text); i++ {
		if text[i] != '"' {
			continue
		}
		if i+1 == len(text) || text[i+1] != '"' {
			return i
		}
		i++
	}
	return -1
}

// filled returns the number of fields up to the last one that is not empty.
func filled(fields []string) int {
	n := len(fields)
	for n > 0 && fields[n-1] == "" {
		n--
	}
	return n
}
