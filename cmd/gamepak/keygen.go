package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gamepak/gamepak/release"
)

// passwordVariable holds the key's password where nobody is there to type it.
const passwordVariable = "GAMEPAK_KEY_PASSWORD"

func newKeygenCommand(c *console) *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:   "keygen -o NAME",
		Short: "Make a key pair for signing releases",
		Long: `Write a minisign key pair: NAME.key signs releases and must stay secret, and NAME.pub
ships with the game. An existing key is never replaced.

The password comes from ` + passwordVariable + `, or is asked for on a terminal. Without
one, NAME.key is not encrypted.`,
		Example: "  gamepak keygen -o release",
		Args:    needs(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if name = strings.TrimSuffix(name, ".key"); name == "" || os.IsPathSeparator(name[len(name)-1]) {
				return usagef("-o takes the name of the two files, without their endings")
			}
			password, err := c.newPassword(cmd)
			if err != nil {
				return err
			}
			return withParentFolder(name, func() error {
				key, err := release.GenerateKey(name, password)
				if err != nil {
					return err
				}
				result := map[string]string{
					"secret_file": name + ".key", "public_file": name + ".pub", "public_key": key.String(),
				}
				protection := "with a password"
				if password == "" {
					protection = "with no password"
				}
				return c.finish(result, "wrote %[1]s.key, to keep secret and backed up (%[2]s), and %[1]s.pub, to ship",
					name, protection)
			})
		},
	}
	addOutputFlag(cmd, &name, "write `NAME`.key and NAME.pub")
	return cmd
}

func (c *console) newPassword(cmd *cobra.Command) (string, error) {
	password, typed, err := c.password(cmd, "Password (empty for none): ")
	if err != nil || !typed || password == "" {
		return password, err
	}
	again, _, err := c.password(cmd, "Password again: ")
	if err == nil && again != password {
		err = errors.New("the passwords differ")
	}
	return password, err
}

// password returns the one in the environment, or else prompts for it on the terminal, if there is one.
func (c *console) password(cmd *cobra.Command, prompt string) (password string, typed bool, err error) {
	fd := int(os.Stdin.Fd())
	if password, set := os.LookupEnv(passwordVariable); set || !term.IsTerminal(fd) {
		return password, false, nil
	}
	before, err := term.GetState(fd)
	if err != nil {
		return "", false, err
	}
	fmt.Fprint(c.messages, prompt)
	defer fmt.Fprintln(c.messages)
	var line []byte
	read := make(chan error, 1)
	go func() {
		var err error
		line, err = term.ReadPassword(fd)
		read <- err
	}()
	select {
	case err := <-read:
		return string(line), true, err
	case <-cmd.Context().Done(): // Ctrl-C must not leave the echo off
		return "", false, errors.Join(cmd.Context().Err(), term.Restore(fd, before))
	}
}
