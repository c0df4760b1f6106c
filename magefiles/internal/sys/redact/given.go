package redact

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/shlex"

	"model-paddle/magefiles/internal/sys/self"
	"model-paddle/magefiles/internal/sys/store"
)

// givenSecrets lists the secrets in this program's environment and in its local.env, the longest first.
// A server or a script can echo one in any form, so they are sought by value.
func givenSecrets() []string {
	local, _ := store.ReadText(filepath.Join(self.Home(), "local.env")) // most users have none
	var secrets []string
	for _, entry := range slices.Concat(os.Environ(), strings.Split(local, "\n")) {
		name, value, _ := strings.Cut(entry, "=")
		secrets = append(secrets, secretsOfSetting(strings.TrimSpace(name), strings.TrimSpace(value))...)
	}
	for _, secret := range secrets {
		if decoded, err := url.PathUnescape(secret); err == nil && decoded != secret {
			secrets = append(secrets, decoded)
		}
	}
	// To remove a short value, an everyday word or a key file's path would garble other text.
	secrets = slices.DeleteFunc(secrets, func(secret string) bool {
		return len(secret) < 6 || commonName.MatchString(secret) || strings.Contains(hidden, secret) ||
			filepath.IsAbs(secret) && store.Exists(secret)
	})
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return secrets
}

func secretsOfSetting(name, value string) []string {
	var secrets []string
	switch upper := strings.ToUpper(name); {
	case secretName.MatchString(name):
		secrets = append(secrets, value)
	case strings.HasSuffix(upper, "_PROXY"):
		secrets = secretsOfAddress(value)
	case strings.HasSuffix(upper, "CMAKE_ARGS"):
		args, _ := shlex.Split(value) // config reports quotes that do not pair up
		if len(args) == 1 && strings.ContainsAny(value[:1], `"'`) {
			args, _ = shlex.Split(args[0]) // local.env's own quotes
		}
		for _, arg := range args {
			if _, secret, found := cutSecretDefinition(arg); found {
				secrets = append(secrets, secret)
			}
			for _, match := range assignment.FindAllStringSubmatch(arg, -1) {
				secrets = append(secrets, strings.Trim(match[2], `"'`))
			}
		}
	}
	if strings.Contains(value, "://") {
		for _, address := range urlInText.FindAllString(value, -1) {
			secrets = append(secrets, secretsOfAddress(address)...)
		}
	}
	return secrets
}

func secretsOfAddress(text string) []string {
	a := splitAddress(text)
	user, password, _ := strings.Cut(a.userinfo, ":")
	secrets := []string{password}
	if looksRandom(user) {
		secrets = append(secrets, user)
	}
	for part := range strings.SplitSeq(a.path, "/") {
		// A download's address may name a commit, which other messages need.
		if looksRandom(digest.ReplaceAllString(part, "")) {
			secrets = append(secrets, part)
		}
	}
	if clean := hidePathTokens(a.path, looksRandom); clean != a.path {
		secrets = append(secrets, strings.Trim(a.path, "/"))
	}
	for _, pair := range strings.FieldsFunc(a.query, func(r rune) bool { return strings.ContainsRune("?&#", r) }) {
		name, value, named := strings.Cut(pair, "=")
		switch {
		case !named && looksRandom(pair):
			secrets = append(secrets, pair)
		case secretName.MatchString(name) || secretPart.MatchString(name) || looksRandom(value):
			secrets = append(secrets, value)
		}
	}
	return secrets
}
