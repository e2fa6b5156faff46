package release

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"aead.dev/minisign"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/old/manifest"
)

// ErrPassword means that a key is encrypted, and the password is missing or wrong.
var ErrPassword = errors.New("the key's password is missing or wrong")

// GenerateKey writes a new minisign key pair to name.key, for its owner's eyes
// only, and name.pub. An empty password leaves the key unencrypted. If either
// file exists it fails with [fs.ErrExist] and changes nothing.
func GenerateKey(name, password string) (minisign.PublicKey, error) {
	public, private, err := minisign.GenerateKey(nil)
	if err != nil {
		return public, err
	}
	publicText, _ := public.MarshalText() // documented never to fail
	privateText, err := private.MarshalText()
	if password != "" {
		privateText, err = minisign.EncryptKey(password, private)
	}
	if err != nil {
		return public, err
	}
	if err := createFile(name+".key", privateText, 0o600); err != nil {
		return public, err
	}
	if err := createFile(name+".pub", publicText, 0o666); err != nil {
		return public, errors.Join(err, os.Remove(name+".key"))
	}
	return public, disk.OS.SyncDir(filepath.Dir(name))
}

func createFile(path string, text []byte, perm fs.FileMode) error {
	f, err := disk.OS.Create(path, perm)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s: %w, and a key is never replaced; choose another name", path, fs.ErrExist)
	} else if err != nil {
		return err
	}
	_, err = f.WriteAt(append(text, '\n'), 0)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// ParseKey reads the contents of a minisign secret key file. It calls password,
// which may be nil, only if the key is encrypted.
func ParseKey(file []byte, password func() (string, error)) (key minisign.PrivateKey, err error) {
	line, err := manifest.KeyLine(file)
	if err != nil {
		return key, fmt.Errorf("not a minisign secret key: %w", err)
	}
	if new(minisign.PublicKey).UnmarshalText(line) == nil {
		return key, errors.New("it is a public key; signing takes the .key file")
	}
	const secretKeySize = 158
	if raw, err := base64.StdEncoding.DecodeString(string(line)); err != nil || len(raw) != secretKeySize {
		return key, errors.New("not a minisign secret key, or only a part of one")
	}
	if !minisign.IsEncrypted(line) {
		if err := key.UnmarshalText(line); err != nil {
			return key, err
		}
		// An unencrypted key has no checksum, and a damaged one signs what nobody can verify.
		if !minisign.Verify(publicHalf(key), nil, minisign.Sign(key, nil)) {
			return key, errors.New("the secret key is damaged; restore it from a backup")
		}
		return key, nil
	}
	if password == nil {
		return key, ErrPassword
	}
	secret, err := password()
	if err != nil {
		return key, err
	}
	if key, err = minisign.DecryptKey(secret, line); err != nil {
		return key, ErrPassword
	}
	return key, nil
}

func publicHalf(key minisign.PrivateKey) minisign.PublicKey { return key.Public().(minisign.PublicKey) }
