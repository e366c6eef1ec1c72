# What helps to write a policy: the schema for editors, and the examples.
install(FILES ${PROJECT_SOURCE_DIR}/docs/policy.schema.json DESTINATION ${WARDEN_DATADIR}
        COMPONENT cli)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples DESTINATION ${WARDEN_DATADIR} COMPONENT cli
        FILES_MATCHING PATTERN *.yaml)
