# UNTRIED: this package has not been built inside OpenWrt.
# Copy this directory to package/devel/opbox, and the tarball from "make dist" to dl/.
# The build host needs kconfig-conf, from kconfig-frontends.

include $(TOPDIR)/rules.mk

PKG_NAME:=opbox
PKG_VERSION:=0.1.0
PKG_RELEASE:=1
PKG_SOURCE:=$(PKG_NAME)-$(PKG_VERSION).tar.gz
PKG_SOURCE_URL:=file://$(TOPDIR)/dl
# The tarball is your own; put its line of dist/SHA256SUMS here to pin it.
PKG_HASH:=skip

PKG_MAINTAINER:=The opbox maintainers
# opbox's own source carries no licence; the file says what the linked libraries ask.
PKG_LICENSE:=NOASSERTION
PKG_LICENSE_FILES:=docs/licences.md

PKG_BUILD_DEPENDS:=elfutils zlib
PKG_BUILD_PARALLEL:=1

include $(INCLUDE_DIR)/package.mk

# Larger configs also need libiberty, liblzma and libzstd for the target.
OPBOX_PRESET:=tiny

define Package/opbox
  SECTION:=devel
  CATEGORY:=Development
  TITLE:=Small on-device profiler
  DEPENDS:=@(USE_MUSL||USE_GLIBC) @(x86_64||aarch64||arm||riscv64||mips||mipsel)
endef

define Package/opbox/description
  One static binary that shows where the device's CPU time goes.
endef

define Build/Compile
	$(MAKE) $(PKG_JOBS) -C $(PKG_BUILD_DIR) CROSS_COMPILE="$(TARGET_CROSS)" CC="$(TARGET_CC)" \
		CPPFLAGS="$(TARGET_CPPFLAGS)" CFLAGS="$(filter-out -O%,$(TARGET_CFLAGS))" \
		LDFLAGS="$(TARGET_LDFLAGS)" $(OPBOX_PRESET)_defconfig all
endef

define Package/opbox/install
	$(INSTALL_DIR) $(1)/usr/bin
	$(INSTALL_BIN) $(PKG_BUILD_DIR)/build/opbox $(1)/usr/bin/
endef

$(eval $(call BuildPackage,opbox))
