package main

import (
	"fmt"
	"os"
	"strings"

	"aead.dev/minisign"
	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak/release"
)

// A keySource is where a command finds the secret key: in a file or in an environment variable.
type keySource struct{ file, variable string }

func (k *keySource) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&k.file, "key", "", "sign with the secret key in `FILE`")
	cmd.Flags().StringVar(&k.variable, "key-env", "", "sign with the secret key in the environment variable `NAME`")
	cmd.MarkFlagsOneRequired("key", "key-env")
	cmd.MarkFlagsMutuallyExclusive("key", "key-env")
}

// read returns the key, and the text that it was read from.
func (k keySource) read(cmd *cobra.Command, c *console) (key minisign.PrivateKey, text []byte, err error) {
	origin, text, err := k.text()
	if err != nil {
		return key, nil, err
	}
	key, err = release.ParseKey(text, func() (string, error) {
		password, _, err := c.password(cmd, "Password of "+printable(origin)+": ")
		return password, err
	})
	if err != nil {
		return key, nil, fmt.Errorf("%s: %w", origin, err)
	}
	return key, text, nil
}

func (k keySource) text() (origin string, text []byte, err error) {
	// Every minisign secret key begins in one of these ways.
	switch given := k.file + k.variable; {
	case strings.Contains(given, "RWRTY0Iy") || strings.Contains(given, "RWQAAEIy"):
		return "", nil, usagef("that is the key itself; pass --key FILE, or --key-env NAME with no $ before the name")
	case given == "":
		return "", nil, usagef("--key or --key-env is empty")
	case k.file != "":
		text, err = os.ReadFile(k.file)
		return k.file, text, err
	}
	value := os.Getenv(k.variable)
	if value == "" {
		return "", nil, fmt.Errorf("the environment variable %s is empty or not set", k.variable)
	}
	return "$" + k.variable, []byte(value), nil
}
