package prometheus

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"

	"github.com/prometheus/common/config"
)

var (
	faultyLine = regexp.MustCompile(`^yaml:[^"'` + "`" + `]*?\b(line \d+):`)
	fileSuffix = regexp.MustCompile(`\.(pem|crt|key|txt)$`)
	// ownWords matches the messages that have neither quotes nor a colon, and so repeat nothing.
	ownWords = regexp.MustCompile(`^[\w ,.&]+$`)
)

// ParseHTTPConfig reads a [Config.HTTP] in Prometheus's own YAML format, with paths that
// are relative to dir. An error repeats nothing of the text, as any of it may be a secret.
func ParseHTTPConfig(text []byte, dir string) (*config.HTTPClientConfig, error) {
	settings, err := config.LoadHTTPConfig(string(text))
	if err == nil {
		settings.SetDirectory(dir)
		return settings, nil
	}
	if ownWords.MatchString(err.Error()) {
		return nil, err
	}
	where := "something"
	if found := faultyLine.FindStringSubmatch(err.Error()); found != nil {
		where = found[1]
	}
	return nil, fmt.Errorf("%s is misspelt or not allowed; want YAML with fields such as authorization, basic_auth, tls_config and http_headers, "+
		"as in basic_auth: {username: NAME, password: SECRET}", where)
}

// withoutFileName is for a secret that has been put where the name of its file belongs.
func withoutFileName(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok && !fileSuffix.MatchString(failure.Path) {
		return fmt.Errorf("cannot read a file that the HTTP settings name in a field such as credentials_file, password_file or ca_file: %w", failure.Err)
	}
	return err
}
