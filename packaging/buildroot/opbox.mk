# UNTRIED: this package has not been built inside Buildroot.
# Copy this directory to package/opbox, and the tarball from "make dist" to dl/opbox/.
# The build host needs kconfig-conf, from kconfig-frontends.

OPBOX_VERSION = 0.1.0
OPBOX_SITE = $(DL_DIR)/opbox
OPBOX_SITE_METHOD = file
OPBOX_DEPENDENCIES = elfutils zlib host-pkgconf
# Larger configs also need libiberty and liblzma for the target.
OPBOX_PRESET = tiny

OPBOX_MAKE = $(TARGET_MAKE_ENV) $(MAKE) -C $(@D) CROSS_COMPILE="$(TARGET_CROSS)" CC="$(TARGET_CC)" \
	CFLAGS="$(TARGET_CFLAGS)" LDFLAGS="$(TARGET_LDFLAGS)" \
	LDLIBS="`$(PKG_CONFIG_HOST_BINARY) --static --libs libelf`"

define OPBOX_BUILD_CMDS
	$(OPBOX_MAKE) $(OPBOX_PRESET)_defconfig all
endef

define OPBOX_INSTALL_TARGET_CMDS
	$(OPBOX_MAKE) DESTDIR="$(TARGET_DIR)" PREFIX=/usr install-bin
endef

$(eval $(generic-package))
