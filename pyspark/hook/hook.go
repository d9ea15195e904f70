// Package hook holds the Python code that runs inside a PySpark job.
package hook

import _ "embed"

// ProtocolVersion is the version of the messages between Source and planlab.
const ProtocolVersion = 1

// SocketVariable is the environment variable from which Source reads the path of planlab's socket.
const SocketVariable = "PLANLAB_PYSPARK_SOCKET"

var (
	// Source is the module planlab_hook.
	//
	//go:embed planlab_hook.py
	Source string
	// SiteCustomize is the module sitecustomize, which installs the hook when an interpreter starts.
	//
	//go:embed sitecustomize.py
	SiteCustomize string
)
