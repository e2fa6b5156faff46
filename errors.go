package gamepak

import (
	"errors"

	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/internal/tree/scan"
)

// The failures that errors.Is tells apart. A file that is absent, from a pack
// or from the disk, is [io/fs.ErrNotExist].
var (
	// ErrNotPack means that a file is in none of the formats.
	ErrNotPack = packerr.ErrNotPack
	// ErrDamaged means that a pack is cut short, contradicts itself or fails a checksum.
	ErrDamaged = packerr.ErrDamaged
	// ErrDamagedPatch accompanies ErrDamaged when [Archive.Verify] finds a pair's
	// base sound and its patch not. Deleting the patch leaves a usable pack.
	ErrDamagedPatch = errors.New("the base is sound, but not its patch")
	// ErrVersion means that a pack is in a version of its format that gamepak
	// does not read, usually a newer one. Nothing is known to be wrong with it.
	ErrVersion = packerr.ErrVersion
	// ErrStaleIndex means that a .foindex no longer matches its packs.
	ErrStaleIndex = errors.New("the index is stale")
	// ErrLimit means that a pack asks for more than its [Limits] allow.
	ErrLimit = packerr.ErrLimit
	// ErrSecret means that a file to be packed holds a private key or keystore.
	ErrSecret = errors.New("refusing to pack a secret")
	// ErrLFSPointer means that a file to be packed is Git LFS's stand-in for its content.
	ErrLFSPointer = errors.New("refusing to pack a Git LFS pointer")
	// ErrNoSide means that a folder has FOnline's server or mapper files, and no [FolderOptions.Side].
	ErrNoSide = errors.New("it is not said which side the pack is for")
	// ErrWouldReplace means that an output's path holds a file of another kind.
	ErrWouldReplace = errors.New("refusing to replace it")
	// ErrLinkLeaves means that a symbolic link leads out of the folder being packed.
	ErrLinkLeaves = scan.ErrLinkLeaves
)

// Limits bound what a pack can make its reader spend. They are far above what
// real games need. A zero field takes its default.
type Limits struct {
	IndexSize  int64 // bytes of decoded index, and 128 for each file; 512 MiB
	PathLength int   // bytes in a path; 4096
	PathDepth  int   // names in a path; 256
	ReadSize   int64 // bytes that ReadFile or ReadInto returns; 2 GiB. Open streams any size
	TotalSize  int64 // bytes that verifying, extracting or copying a whole pack decodes; 1 TiB
}
