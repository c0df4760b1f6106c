// Package redact takes secrets and personal details out of text that will be published.
package redact

import (
	"os"
	"os/user"
	"regexp"
	"strings"
	"unicode"
)

// Text removes what Credentials does, this user's name and home folder, the host's name, GPU serials, and
// control characters but for newline and tab. Give it plain text: on JSON, use it for each string before encoding.
func Text(text string) string { return current().clean(text) }

// Credentials removes only secrets, for text that stays on this machine: those that this program was given, and those
// that can be told by their form.
func Credentials(text string) string { return hideSecrets(text, givenSecrets()) }

func hideSecrets(text string, given []string) string {
	// Values go first: a form ends at a space or a quote, and would leave the rest of a secret that holds one.
	for _, secret := range given {
		text = strings.ReplaceAll(text, secret, hidden)
	}
	return hideForms(text)
}

// Printable removes only colour codes and control characters, but for newline and tab.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, string(StripEscapes([]byte(text))))
}

// person is what identifies whoever runs the program.
type person struct{ secrets, homes, users, hosts []string }

func current() person {
	p := person{
		secrets: givenSecrets(),
		homes:   []string{os.Getenv("HOME")},
		users:   []string{os.Getenv("USER"), os.Getenv("LOGNAME"), os.Getenv("SUDO_USER")},
	}
	if me, err := user.Current(); err == nil {
		p.homes, p.users = append(p.homes, me.HomeDir), append(p.users, me.Username)
	}
	name, _ := os.Hostname()
	short, _, _ := strings.Cut(name, ".")
	p.hosts = []string{name, short}
	return p
}

var (
	// commonName matches names that identify nobody, and whose removal would garble the rest.
	commonName = regexp.MustCompile(`(?i)^(.?|root|user|admin|localhost|host|ubuntu|debian|fedora|arch|linux|` +
		`wsl2?|amd|radeon|ryzen|rocm|hip|gpu|cpu|gfx\w+|paddle|python|build|dev|test|runner|go|mage|[\d.]+)$`)

	serials = []rule{
		{regexp.MustCompile(`\bGPU-[0-9a-fA-F]{16}\b`), "GPU-[serial]"},
		{regexp.MustCompile(`(?i)((?:unique[_ ]id|hive_id|serial(?:[_ ]number)?)[\s:=]+)(?:0x)?[0-9a-f]{6,}\b`),
			"${1}[serial]"},
	}
	// Anybody's home, and on WSL2 the Windows one, whose name may hold spaces.
	otherHomes = []rule{
		{regexp.MustCompile(`(?i)(/mnt/[a-z]/Users/|\b[a-z]:\\Users\\)(?:[^/\\:\n"']+([/\\])|[^/\\:\s"']+)`),
			"${1}[user]$2"},
		{regexp.MustCompile(`(/home/)[^/:;\s"']+`), "${1}[user]"},
	}
)

type rule struct {
	pattern *regexp.Regexp
	with    string
}

func apply(rules []rule, text string) string {
	for _, r := range rules {
		text = r.pattern.ReplaceAllString(text, r.with)
	}
	return text
}

func (p person) clean(text string) string {
	// First, so that a colour code in the middle cannot hide a secret from the rules.
	text = Printable(text)
	text = apply(serials, hideSecrets(text, p.secrets))
	for _, home := range p.homes {
		if home = strings.TrimRight(home, "/"); home != "" {
			text = regexp.MustCompile(regexp.QuoteMeta(home)+`($|[^\pL\pN_-])`).ReplaceAllString(text, "~$1")
		}
	}
	text = apply(otherHomes, text)
	// Hosts first: they are often named after their user.
	return replaceNames(replaceNames(text, p.hosts, "[host]"), p.users, "[user]")
}

// replaceNames replaces whole words only, so that a user called "al" leaves "malloc" alone.
func replaceNames(text string, names []string, with string) string {
	for _, name := range names {
		if commonName.MatchString(name) {
			continue
		}
		word := regexp.MustCompile(`(?i)(^|[^\pL\pN])` + regexp.QuoteMeta(name) + `($|[^\pL\pN])`)
		for range 2 { // neighbours share the character between them
			text = word.ReplaceAllString(text, "${1}"+with+"$2")
		}
	}
	return text
}
