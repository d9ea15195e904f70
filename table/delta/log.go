// Package delta reads the transaction log of a Delta Lake table, as the Delta protocol specifies it.
package delta

import (
	"bufio"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// LogDirectory is the name of the directory that holds a table's log.
const LogDirectory = "_delta_log"

// CheckpointReader calls visit with each row of the Parquet file at path, as a JSON object that has the members fields.
type CheckpointReader func(path string, fields []Field, visit func(row []byte) error) error

// action is one entry of the log. It has only the members that a reader needs.
type action struct {
	Add      *fileAction `json:"add"`
	Remove   *fileAction `json:"remove"`
	Sidecar  *fileAction `json:"sidecar"`
	Metadata *metadata   `json:"metaData"`
	Protocol *protocol   `json:"protocol"`
}

type fileAction struct {
	Path            string            `json:"path"`
	PartitionValues map[string]string `json:"partitionValues"`
	DeletionVector  deletionVector    `json:"deletionVector"`
}

type metadata struct {
	Format struct {
		Provider string `json:"provider"`
	} `json:"format"`
	SchemaString     string            `json:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns"`
	Configuration    map[string]string `json:"configuration"`
}

type protocol struct {
	MinReaderVersion int      `json:"minReaderVersion"`
	ReaderFeatures   []string `json:"readerFeatures"`
}

// checkpointFields are the members of action in a checkpoint. Its remove actions do not affect the rows.
var checkpointFields = []Field{
	newStructField("add", newUntypedField("path"), newUntypedField("partitionValues"), newUntypedField("deletionVector")),
	newStructField("sidecar", newUntypedField("path")),
	newStructField("metaData", newUntypedField("format"), newUntypedField("schemaString"), newUntypedField("partitionColumns"), newUntypedField("configuration")),
	newStructField("protocol", newUntypedField("minReaderVersion"), newUntypedField("readerFeatures")),
}

// logFilePattern matches a commit, or a checkpoint of any naming scheme. Its groups are the version,
// the marker of a checkpoint, and the part count of a multi-part checkpoint.
var logFilePattern = regexp.MustCompile(`^(\d{20})(?:\.json|(\.checkpoint)(?:\.\d{10}\.(\d{10})\.parquet|\.parquet|\.[[:xdigit:]-]{36}\.(?:json|parquet)))$`)

// listLog returns the files that make up the latest version: those of the last complete checkpoint, and the commits after it.
func listLog(directory string) (checkpoint, commits []string, err error) {
	entries, err := os.ReadDir(directory)
	if err != nil {
		return nil, nil, err
	}
	checkpointVersion, lastVersion := int64(-1), int64(-1)
	commitPaths, partsByKey := map[int64]string{}, map[string][]string{}
	for _, entry := range entries { // in the order of their versions
		match := logFilePattern.FindStringSubmatch(entry.Name())
		if match == nil {
			continue
		}
		path := filepath.Join(directory, entry.Name())
		lastVersion, err = strconv.ParseInt(match[1], 10, 64)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", path, err)
		}
		if match[2] == "" {
			commitPaths[lastVersion] = path
			continue
		}
		if info, err := os.Stat(path); err != nil || info.Size() == 0 { // its writer has failed
			continue
		}
		parts, partCount := []string{path}, 1
		if match[3] != "" {
			key := match[1] + match[3]
			partsByKey[key] = append(partsByKey[key], path)
			parts = partsByKey[key]
			partCount, _ = strconv.Atoi(match[3])
		}
		if len(parts) == partCount {
			checkpoint, checkpointVersion = parts, lastVersion
		}
	}
	if lastVersion < 0 {
		return nil, nil, fmt.Errorf("%s has no commits", directory)
	}
	for version := checkpointVersion; version < lastVersion; version++ {
		if commitPaths[version+1] == "" {
			return nil, nil, fmt.Errorf("%s lacks the commit of version %d, and has no later checkpoint", directory, version+1)
		}
		commits = append(commits, commitPaths[version+1])
	}
	return checkpoint, commits, nil
}

// replay is the state of a table after some of its actions.
type replay struct {
	root           string
	readCheckpoint CheckpointReader
	metadata       *metadata
	protocol       *protocol
	// files maps the resolved path of each live data file to its add action.
	files    map[string]*fileAction
	sidecars []string
}

// replayLog applies the actions of the latest version of the table at root.
func replayLog(root string, readCheckpoint CheckpointReader) (*replay, error) {
	checkpoint, commits, err := listLog(filepath.Join(root, LogDirectory))
	if err != nil {
		return nil, err
	}
	r := &replay{root: root, readCheckpoint: readCheckpoint, files: map[string]*fileAction{}}
	if err := r.applyFiles(checkpoint); err != nil {
		return nil, err
	}
	if err := r.applyFiles(r.sidecars); err != nil {
		return nil, err
	}
	return r, r.applyFiles(commits)
}

func (r *replay) applyFiles(paths []string) (err error) {
	for i := 0; err == nil && i < len(paths); i++ {
		if filepath.Ext(paths[i]) == ".json" {
			err = r.applyJSONFile(paths[i])
		} else {
			err = r.readCheckpoint(paths[i], checkpointFields, r.applyAction)
		}
	}
	return err
}

func (r *replay) applyJSONFile(path string) error {
	opened, err := os.Open(path)
	if err != nil {
		return err
	}
	defer opened.Close()
	decoder := jsontext.NewDecoder(bufio.NewReader(opened), lenientJSON)
	for actionNumber := 1; ; actionNumber++ {
		text, err := decoder.ReadValue()
		switch {
		case errors.Is(err, io.EOF) && actionNumber == 1:
			return fmt.Errorf("%s is empty, so it has been truncated", path)
		case errors.Is(err, io.EOF):
			return nil
		case err == nil:
			err = r.applyAction(text)
		}
		if err != nil {
			return fmt.Errorf("%s: action %d: %w", path, actionNumber, err)
		}
	}
}

// lenientJSON accepts what Spark's JSON parser accepts.
var lenientJSON = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func (r *replay) applyAction(text []byte) error {
	var a action
	if err := json.Unmarshal(text, &a, lenientJSON); err != nil {
		return err
	}
	switch {
	case a.Add != nil:
		r.files[resolvePath(r.root, a.Add.Path)] = a.Add
	case a.Remove != nil:
		// A commit that replaces a deletion vector may add the file before it removes it.
		path := resolvePath(r.root, a.Remove.Path)
		if live := r.files[path]; live != nil && live.DeletionVector.location == a.Remove.DeletionVector.location {
			delete(r.files, path)
		}
	case a.Sidecar != nil:
		r.sidecars = append(r.sidecars, resolvePath(filepath.Join(r.root, LogDirectory, "_sidecars"), path.Base(a.Sidecar.Path)))
	case a.Metadata != nil:
		r.metadata = a.Metadata
	case a.Protocol != nil:
		r.protocol = a.Protocol
	}
	return nil
}

var (
	fileSchemePattern = regexp.MustCompile(`^file:(//(localhost)?)?/`)
	schemePattern     = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]+:/`)
)

// resolvePath returns the local path of a URI, which may be relative to directory. It returns the URI of a remote file unchanged.
func resolvePath(directory, uri string) string {
	path := fileSchemePattern.ReplaceAllString(uri, "/")
	if schemePattern.MatchString(path) {
		return uri
	}
	if unescaped, err := url.PathUnescape(path); err == nil {
		path = unescaped
	}
	if strings.HasPrefix(path, "/") {
		return filepath.Clean(path)
	}
	return filepath.Join(directory, path)
}

// checkLocal returns an error if path, a result of resolvePath, is that of a remote file.
func checkLocal(path string) error {
	if schemePattern.MatchString(path) {
		return fmt.Errorf("its log names the file %s, and only local files are read; query it with --engine", path)
	}
	return nil
}
