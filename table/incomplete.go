package table

import (
	"encoding/json/v2"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// checkCommitted returns an error if a directory holds the staging files of a Spark or Hadoop job,
// which is then still running or has failed.
func checkCommitted(directory string, entries []fs.DirEntry) error {
	for _, entry := range entries {
		name := entry.Name()
		isUncommitted := name == "_temporary" || strings.HasPrefix(name, ".spark-staging-") || strings.HasSuffix(name, "._COPYING_")
		if id, ok := strings.CutPrefix(name, "_started_"); ok {
			isUncommitted = !pathExists(filepath.Join(directory, "_committed_"+id))
		}
		if isUncommitted {
			return fmt.Errorf("%s contains %s, so the job that writes it is running or has failed and rows may be missing; if the output is complete, remove %[2]s", directory, name)
		}
	}
	return nil
}

// checkGlobCommitted is checkCommitted for the directory of each match of a glob, and for the table's directory above its partitions.
func checkGlobCommitted(matches []string) error {
	checked := map[string]bool{}
	for _, directory := range matches {
		for isInTable := true; isInTable && !checked[filepath.Dir(directory)]; {
			directory = filepath.Dir(directory)
			checked[directory], isInTable = true, isPartitionDirectory(directory)
			entries, err := os.ReadDir(directory)
			if err == nil {
				err = checkCommitted(directory, entries)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// checkStreamingLog returns an error if directory is the file sink of a Spark stream, and its log has not
// committed one of files. Spark skips such a file, whose rows a later attempt has written again.
func checkStreamingLog(directory string, files []*file) error {
	log := os.DirFS(filepath.Join(directory, "_spark_metadata"))
	batches, _ := fs.Glob(log, "[0-9]*") // the pattern is valid
	committed := map[string]bool{}
	for _, batch := range batches {
		text, err := fs.ReadFile(log, batch)
		if err != nil {
			return fmt.Errorf("%s: _spark_metadata: %w", directory, err)
		}
		for line := range strings.Lines(string(text)) {
			var entry struct {
				Path string `json:"path"`
			}
			if json.Unmarshal([]byte(line), &entry) == nil { // the first line is the log's version
				committed[path.Base(entry.Path)] = true
			}
		}
	}
	for _, f := range files {
		if batches != nil && !committed[filepath.Base(f.path)] {
			return fmt.Errorf("%s is not committed in _spark_metadata, so its rows are not part of the table; remove it, or query the table with --engine", f.path)
		}
	}
	return nil
}

func pathExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isPartitionDirectory(path string) bool { return strings.Contains(filepath.Base(path), "=") }

// successMarker is the file that Spark and Hadoop write when a job has finished.
const successMarker = "_SUCCESS"

// hasSuccessMarker reports whether the table directory of a part file has Spark's _SUCCESS file.
func hasSuccessMarker(path string) bool {
	for directory := filepath.Dir(path); ; directory = filepath.Dir(directory) {
		if found := pathExists(filepath.Join(directory, successMarker)); found || !isPartitionDirectory(directory) {
			return found
		}
	}
}

// removeEmptyParts drops the files of no bytes that a finished Spark job writes for its empty partitions.
// Any other part of no bytes has been truncated, and is an error.
func removeEmptyParts(files []*file) (kept []*file, err error) {
	for _, f := range files {
		switch {
		case f.info.Size() > 0:
			kept = append(kept, f)
		case f.format >= parquetFormat || f.format == workbookFormat || isCompressed(f.path):
			return nil, fmt.Errorf("%s is empty, and a file of its format never is: it has been truncated", f.path)
		case len(files) > 1 && !hasSuccessMarker(f.path):
			return nil, fmt.Errorf("%s is empty and has no _SUCCESS file beside it, so it may have been truncated; if it has no rows, remove it", f.path)
		}
	}
	if kept == nil && (files[0].format != csvFormat || !hasSuccessMarker(files[0].path)) {
		return files, nil
	}
	return kept, nil
}
