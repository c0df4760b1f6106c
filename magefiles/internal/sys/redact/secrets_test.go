package redact

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	secret = "MADEUP"
	key    = "q7MADEUPx81LmZ0pTt4w"
)

func TestEveryFormOfASecretGoes(t *testing.T) {
	for _, form := range []string{
		"-DMY_TOKEN:STRING=%", "http://127.0.0.1:8/P.git?sig=%", "https://bob:a/%@host", "https://bob:%/a@host/x",
		"https://bob:%#?@host", "https://bob:%'a@host", "http_proxy=bob:%@host:3128", "--proxy bob:a/%@host",
		"X-Amz-Signature=%", "jwt=%", "PRIVATE-TOKEN: %", "X-JFrog-Art-Api: %", `"token": "%"`, `{\"token\":\"%\"}`,
		"password: %", "API_KEY = %", "--password %", "curl -u bob:%", "PROXY_PASS=%", "Cookie: a=b; session=%",
		"https://host/" + key + "/simple", "'https://host/x?a=1&odd=%/': 403", "https://bob:%@host", "token=%",
		"Authorization: Basic %", "AWS_SECRET_ACCESS_KEY=%", "-H 'X-Api-Key: %'",
	} {
		text := "before " + strings.ReplaceAll(form, "%", secret) + "\nafter"
		for _, clean := range []func(string) string{Text, Credentials} {
			got := clean(text)
			if strings.Contains(got, secret) || !strings.HasPrefix(got, "before ") || !strings.HasSuffix(got, "\nafter") ||
				clean(got) != got {
				t.Errorf("%q gave %q, then %q", text, got, clean(got))
			}
		}
	}
}

func TestGivenSecretsGoInAnyForm(t *testing.T) {
	for _, c := range [][3]string{
		{"PADDLE_REPO", "https://bob:MADE%2FUP@host/P.git", "MADE/UP"},
		{"PADDLE_REPO", "https://host/P.git?sig=" + secret, secret},
		{"PADDLE_REPO", "https://" + key + "@host/P.git", key},
		{"PIP_INDEX_URL", "https://host/" + key + "/simple", key},
		{"https_proxy", "bob:" + secret + "@host:3128", secret},
		{"EXTRA_CMAKE_ARGS", "-DA=1 -D TOKEN_FOR_X:STRING='MADE UP'", "MADE UP"},
		{"EXTRA_CMAKE_ARGS", `"-DA=1 -DMY_KEY=` + secret + `"`, secret},
	} {
		name, value, echoed := c[0], c[1], "refused <"+c[2]+">"
		check := func(t *testing.T) {
			if got := Credentials(echoed) + Text(echoed); got != "refused <[token]>refused <[token]>" {
				t.Errorf("with %s=%s: %q", name, value, got)
			}
		}
		t.Run("environment", func(t *testing.T) {
			t.Setenv(name, value)
			check(t)
		})
		t.Run("local.env", func(t *testing.T) {
			t.Chdir(t.TempDir())
			if err := os.WriteFile("local.env", []byte("\ufeffexport "+name+" = "+value+"\r\n"), 0o600); err != nil {
				t.Fatal(err)
			}
			check(t)
		})
	}
}

func TestOrdinaryOutputStays(t *testing.T) {
	t.Setenv("SSH_KEY", os.TempDir()+"/.")
	t.Setenv("PADDLE_REPO", "https://paddle:paddle@example.test/PaddlePaddle/PaddleCustomDevice.git?ref=develop")
	texts := []string{
		os.TempDir() + "/.", "develop", "auto token = lexer.next();", "token.cc:12:3: error: expected ';' before '}' token",
		"/etc/passwd: Permission denied", "a.o:memcpy@GLIBC_2.14", "ld -u ns::symbol -u main", "docker run -u 1000:1000",
		"FLAGS_conv_fuse_pass=fast -DWITH_PASS=ON", "AMD Radeon RX 7900 XTX (gfx1100), gfx942:sramecc+:xnack-",
		"rocm/dev:7.2@sha256:" + strings.Repeat("ab12", 16), "http://127.0.0.1:4873/a@b", "secret::Key: no such member",
		"https://github.com/PaddlePaddle/PaddleCustomDevice/archive/7688495538f4d6c1893f084dd238a402e8f68ab6.tar.gz",
		"https://example.test/numpy-2.1.0-cp312-cp312-manylinux2014_x86_64.whl", "file:///tmp/Test0123456789012345/a",
	}
	logs, _ := filepath.Glob("../../diagnose/testdata/*.log")
	if len(logs) == 0 {
		t.Fatal("no logs")
	}
	for _, log := range logs {
		data, err := os.ReadFile(log)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(data))
	}
	for _, text := range texts {
		got := strings.Split(Credentials(text), "\n")
		for i, line := range strings.Split(text, "\n") {
			if got[i] != line {
				t.Errorf("%q became %q", line, got[i])
			}
		}
	}
}

func TestURL(t *testing.T) {
	for address, want := range map[string]string{
		"https://github.com/PaddlePaddle/Paddle.git":      "https://github.com/PaddlePaddle/Paddle.git",
		"https://bob:a/b@host:8443/P.git?sig=x#y":         "https://host:8443/P.git",
		"https://host/" + key + "/P.git":                  "https://host/[token]/P.git",
		"https://host/" + strings.Repeat("a1", 20) + "/P": "https://host/[token]/P",
		"ssh://git@[::1]:22/P.git":                        "ssh://[::1]:22/P.git",
		"git@github.com:me/Paddle.git":                    "github.com:me/Paddle.git",
		"/src/a@b/Paddle?":                                "/src/a@b/Paddle?",
	} {
		if got := URL(address); got != want {
			t.Errorf("%s gave %s, want %s", address, got, want)
		}
	}
}

func TestCMakeArgs(t *testing.T) {
	args := []string{"-DWITH_MKL=OFF", "-DMY_TOKEN:STRING=a b", "-D", "key_of_x=v", "-DWITH_AUTH=ON", "-DU=https://a:b@h/x",
		"-DCMAKE_CXX_FLAGS=-O2 -DAPI_KEY=v -g", "-DTOKENIZER_DIR=/opt/t"}
	want := []string{"-DWITH_MKL=OFF", "-DMY_TOKEN:STRING=[token]", "-D", "key_of_x=[token]", "-DWITH_AUTH=ON", "-DU=https://h/x",
		"-DCMAKE_CXX_FLAGS=-O2 -DAPI_KEY=[token] -g", "-DTOKENIZER_DIR=/opt/t"}
	if got := CMakeArgs(args); !slices.Equal(got, want) || args[3] != "key_of_x=v" {
		t.Errorf("got %q", got)
	}
}

func TestCacheKeysStayAsReleased(t *testing.T) {
	for address, want := range map[string]string{
		"https://bob:v@host/P.git?sig=x&token=y": "https://host/P.git?sig=x&token=[token]",
		"https://bob:a/b@host/" + key:            "https://bob:a/b@host/" + key,
		"git@host:me/P.git":                      "git@host:me/P.git",
	} {
		if got := CacheKey(address); got != want {
			t.Errorf("%s gave %s", address, got)
		}
	}
}

func FuzzSecrets(f *testing.F) {
	for _, text := range []string{"a://b:c/d@e/f?g=h#i", "x sig=1 -u a:b", `"-DKEY='a'"`, "a:@", "-sig=x"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := hideSecrets(text, nil); strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q lost a line: %q", text, got)
		}
		if got := URL("https://host/" + text + "?" + secret); strings.Contains(got, secret) && !strings.Contains(text, secret) {
			t.Errorf("%q kept its query: %q", text, got)
		}
		secretsOfSetting("EXTRA_CMAKE_ARGS", text)
		CMakeArgs([]string{URL(text)})
	})
}
