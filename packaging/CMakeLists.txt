install(TARGETS opdiff COMPONENT program)
install(FILES completion.bash RENAME opdiff COMPONENT completion
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The opdiff project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # For the backends' environments.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "python3-venv, ca-certificates")
  include(CPack)
endif()
