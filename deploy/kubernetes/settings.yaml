# Any option can stand here as a STREAMTM_ variable. Passwords go in a Secret, also named streamtm.
apiVersion: v1
kind: ConfigMap
metadata:
  name: streamtm
data:
  STREAMTM_BROKERS: kafka:9092
  STREAMTM_INPUT: posts
  STREAMTM_NAME: streamtm
  STREAMTM_LOG_FORMAT: json
