package gamepak

import (
	"github.com/gamepak/gamepak/internal/fores"
	"github.com/gamepak/gamepak/internal/pack"
	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/internal/tree/scan"
	"github.com/gamepak/gamepak/internal/writer"
)

// The failures of reading that errors.Is tells apart. A file that is absent,
// from a pack or from the disk, is [io/fs.ErrNotExist].
var (
	// ErrNotPack means that a file is in none of the formats.
	ErrNotPack = packerr.ErrNotPack
	// ErrDamaged means that a pack is cut short, contradicts itself or fails a checksum.
	ErrDamaged = packerr.ErrDamaged
	// ErrDamagedPatch accompanies ErrDamaged when verifying finds a pair's base
	// sound and its patch not. Deleting the patch leaves a usable pack.
	ErrDamagedPatch = pack.ErrDamagedPatch
	// ErrPatchUnread means that a patch holds bytes which readers pass over. They may
	// be a later commit that is damaged, so the pair may show older files than it should.
	ErrPatchUnread = pack.ErrPatchUnread
	// ErrVersion means that a pack is in a version of its format that gamepak
	// does not read, usually a newer one. Nothing is known to be wrong with it.
	ErrVersion = packerr.ErrVersion
	// ErrStaleIndex means that a .foindex no longer matches its packs.
	ErrStaleIndex = fores.ErrStaleIndex
	// ErrLimit means that a pack asks for more than its [Limits] allow.
	ErrLimit = packerr.ErrLimit
)

// The failures of packing.
var (
	// ErrSecret means that a file to be packed holds a private key or keystore.
	ErrSecret = writer.ErrSecret
	// ErrLFSPointer means that a file to be packed is Git LFS's stand-in for its content.
	ErrLFSPointer = writer.ErrLFSPointer
	// ErrNoSide means that a folder has FOnline's server or mapper files, and its [FolderOptions] name no Side.
	ErrNoSide = writer.ErrNoSide
	// ErrNoMatch means that an Include or Exclude pattern of a [Folder] matches nothing. A mistyped
	// pattern would ship what it was to keep out, or leave out what it was to bring in.
	ErrNoMatch = writer.ErrNoMatch
	// ErrWouldReplace means that an output's path holds a file of another kind.
	ErrWouldReplace = writer.ErrWouldReplace
	// ErrRemovesMost means that a result would lack most of the files of the pack that it replaces or changes.
	ErrRemovesMost = writer.ErrRemovesMost
	// ErrLinkLeaves means that a symbolic link leads out of the folder being packed.
	ErrLinkLeaves = scan.ErrLinkLeaves
	// ErrNotWritten means that a [Writer] was closed with files added and no attempt to write them.
	ErrNotWritten = writer.ErrNotWritten
)
