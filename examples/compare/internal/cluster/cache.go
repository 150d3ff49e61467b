package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Cache has the figures of podfit's rivals from earlier runs, which a change to podfit's estimator does not move.
type Cache map[string]Sized

// ReadCache returns an empty one if the file does not exist.
func ReadCache(path string) (Cache, error) {
	cache := Cache{}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return cache, nil
	} else if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, &cache); err != nil || cache == nil {
		return nil, fmt.Errorf("%s is not a cache that this command wrote", path)
	}
	return cache, nil
}

// Write replaces the file.
func (c Cache) Write(path string) error {
	text, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}
