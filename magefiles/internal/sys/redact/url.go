package redact

import (
	"regexp"
	"slices"
	"strings"
)

// URL is an address without its userinfo, query and fragment, and with [token] for each part of its path that looks
// like one. It also reads git's user@host:path, and leaves a folder's path alone. Only the argument decides the result.
func URL(address string) string {
	if !isRemote.MatchString(address) {
		return address
	}
	a := splitAddress(address)
	return a.scheme + a.host + hidePathTokens(a.path, looksRandom)
}

var (
	// As in git, a colon before any slash makes an address.
	isRemote    = regexp.MustCompile(`^[^/]+:`)
	scheme      = regexp.MustCompile(`^(?:\w+::)?[A-Za-z][\w+.-]*://`)
	hostAndPort = regexp.MustCompile(`^(?:[^:]*|\[.*\](?::\d*)?|(?:localhost|[^:]*\.[^:]*):\d*)$`)
	urlInText   = regexp.MustCompile("\\b[A-Za-z][\\w+.-]*://(?:[^/\\s]*@)?[^\\s\"'<>`]*[^\\s\"'<>`.,:;)]")
	queryValue  = regexp.MustCompile(`([?&#;][^?&#;=]*=)[^&#]+`)

	longWord = regexp.MustCompile(`[A-Za-z0-9]{16,}`)
	uuid     = regexp.MustCompile(`(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	// A commit, a SHA-256, or what PyPI's paths hold of a BLAKE2 hash.
	digest     = regexp.MustCompile(`\b(?:[0-9a-f]{40}|[0-9a-f]{60}|[0-9a-f]{64})\b`)
	plainWords = regexp.MustCompile(`^(?:\d+|[a-z]*(?:[A-Z]{1,4}[a-z]{2,})*[A-Z]{0,4})$`) // such as PaddleCustomDevice
)

// address is a URL in parts that join up again, but for the @ after userinfo.
type address struct{ scheme, userinfo, host, path, query string }

// splitAddress does what net/url refuses to: people paste passwords that hold /, ? and # without escaping them.
func splitAddress(text string) address {
	a := address{scheme: scheme.FindString(text)}
	rest := text[len(a.scheme):]
	if a.scheme == "file://" {
		a.host = rest // a folder's names are no tokens
		return a
	}
	authority, _ := cutBefore(rest, "/?#")
	at := strings.LastIndex(authority, "@")
	if at < 0 && !hostAndPort.MatchString(authority) {
		at = strings.Index(rest, "@")
	}
	if at >= 0 {
		a.userinfo, rest = rest[:at], rest[at+1:]
	}
	rest, a.query = cutBefore(rest, "?#")
	a.host, a.path = cutBefore(rest, "/")
	return a
}

func cutBefore(text, anyOf string) (before, rest string) {
	if i := strings.IndexAny(text, anyOf); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

// looksRandom tells a key from a name.
func looksRandom(text string) bool {
	return uuid.MatchString(text) || knownToken.MatchString(text) ||
		slices.ContainsFunc(longWord.FindAllString(text, -1), func(word string) bool { return !plainWords.MatchString(word) })
}

func hidePathTokens(path string, isToken func(string) bool) string {
	parts := strings.Split(path, "/")
	for i, part := range parts {
		if isToken(part) {
			parts[i] = hidden
		}
	}
	return strings.Join(parts, "/")
}

// hideInURLs cleans the URLs in a text. It keeps digests and a query's names, which tell what a download was.
func hideInURLs(text string) string {
	return urlInText.ReplaceAllStringFunc(text, func(url string) string {
		a := splitAddress(url)
		path := hidePathTokens(a.path, func(part string) bool { return looksRandom(digest.ReplaceAllString(part, "")) })
		return a.scheme + a.host + path + queryValue.ReplaceAllString(a.query, "${1}"+hidden)
	})
}
