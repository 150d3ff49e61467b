package prometheus

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/prometheus/common/config"
)

// nameRounds makes it slow to guess a password from a stored name.
const nameRounds = 20_000

// Name tells this source from any other: it differs with all that decides which history is read,
// and under which keys. Credentials can choose a tenant, so they count, as their files are now.
// The name gives none of them away. It knows nothing of what [Config.WrapTransport] adds.
func (s *Source) Name() (string, error) {
	c := &s.config
	address, _ := url.Parse(c.URL) // New has checked it.
	tenant, err := tenantOf(c.HTTP)
	if err != nil {
		return "", withoutFileName(err)
	}
	what := fmt.Appendf(nil, "%q", [][]string{
		{address.Host, strings.TrimRight(address.Path, "/"), c.Matcher, c.History.String(), c.NamespaceLabel, c.PodLabel, c.ContainerLabel},
		slices.Compact(slices.Sorted(slices.Values(c.Namespaces))), c.Classifier.Labels, c.GroupBy, c.RoleBy,
	})
	whose := fmt.Sprintf("%q", append(tenant, address.User.String(), address.Query().Encode()))
	digest, err := pbkdf2.Key(sha256.New, whose, what, nameRounds, sha256.Size)
	return fmt.Sprintf("prometheus/%x", digest), err
}

// tenantOf lists the settings by which a server may tell its callers apart.
func tenantOf(c *config.HTTPClientConfig) ([]string, error) {
	if c == nil {
		c = new(config.HTTPClientConfig)
	}
	var texts []string
	files := []string{c.BearerTokenFile, c.TLSConfig.CertFile}
	texts = append(texts, string(c.BearerToken), c.TLSConfig.Cert, c.TLSConfig.ServerName)
	if proxy := c.ProxyURL.URL; proxy != nil {
		texts = append(texts, proxy.String())
	}
	if auth := c.BasicAuth; auth != nil {
		texts, files = append(texts, auth.Username, string(auth.Password)), append(files, auth.UsernameFile, auth.PasswordFile)
	}
	if auth := c.Authorization; auth != nil {
		texts, files = append(texts, string(auth.Credentials)), append(files, auth.CredentialsFile)
	}
	if auth := c.OAuth2; auth != nil {
		texts = append(texts, fmt.Sprint(auth.ClientID, auth.TokenURL, auth.Audience, auth.Scopes, auth.EndpointParams))
	}
	if c.HTTPHeaders != nil {
		for _, name := range slices.Sorted(maps.Keys(c.HTTPHeaders.Headers)) {
			header := c.HTTPHeaders.Headers[name]
			texts, files = append(append(texts, name), header.Values...), append(files, header.Files...)
			for _, secret := range header.Secrets {
				texts = append(texts, string(secret))
			}
		}
	}
	for _, file := range slices.DeleteFunc(files, func(path string) bool { return path == "" }) {
		content, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		texts = append(texts, strings.TrimSpace(string(content)))
	}
	for i := range texts {
		texts[i] = withoutRenewal(texts[i])
	}
	return texts, nil
}

// withoutRenewal makes of a JSON Web Token, such as a service account's, the claims that
// stay when it is renewed. Any other text it leaves as it is.
func withoutRenewal(text string) string {
	parts := strings.Split(text, ".")
	if len(parts) != 3 {
		return text
	}
	var claims map[string]json.RawMessage
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &claims) != nil || claims["sub"] == nil {
		return text
	}
	for _, name := range []string{"exp", "iat", "nbf", "jti", "kubernetes.io"} {
		delete(claims, name)
	}
	return fmt.Sprintf("%q", claims)
}
