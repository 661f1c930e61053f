################################################################################
#
# opbox
#
################################################################################

# UNTRIED: this package has not been built inside Buildroot.
# Copy this directory to package/opbox, source its Config.in from
# package/Config.in, and put the tarball from "make dist" in dl/opbox/.
# The build host needs kconfig-conf, from kconfig-frontends.

OPBOX_VERSION = 0.1.0
OPBOX_SITE = $(DL_DIR)/opbox
OPBOX_SITE_METHOD = file
OPBOX_LICENSE = NOASSERTION (opbox), GPL-2.0+ or LGPL-3.0+ (libelf)
OPBOX_LICENSE_FILES = docs/licences.md
OPBOX_DEPENDENCIES = elfutils zlib host-pkgconf $(TARGET_NLS_DEPENDENCIES)
# Larger configs also need libiberty, liblzma and libzstd for the target.
OPBOX_PRESET = tiny

# Buildroot's -O2 would undo opbox's own flags for size.
OPBOX_MAKE = $(TARGET_MAKE_ENV) $(MAKE) -C $(@D) \
	CROSS_COMPILE="$(TARGET_CROSS)" CC="$(TARGET_CC)" CCACHE= \
	CFLAGS="$(filter-out -O%,$(TARGET_CFLAGS))" LDFLAGS="$(TARGET_LDFLAGS)" \
	LDLIBS="`$(PKG_CONFIG_HOST_BINARY) --static --libs libelf` $(TARGET_NLS_LIBS)"

define OPBOX_BUILD_CMDS
	$(OPBOX_MAKE) $(OPBOX_PRESET)_defconfig all
endef

define OPBOX_INSTALL_TARGET_CMDS
	$(OPBOX_MAKE) DESTDIR="$(TARGET_DIR)" PREFIX=/usr install-bin
endef

$(eval $(generic-package))
