Feature: Objects of any kind

  Background:
    Given the YAML from "settings.yaml" is applied

  @id:changed
  Scenario: A part of an object is merged into it
    When this YAML is applied
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: null, size: small}}
      """
    Then the field "data.size" of the ConfigMap "settings" is "small"
    And the YAML from "settings.yaml" is absent

  @id:deleted
  Scenario: An object is deleted
    When the YAML from "settings.yaml" is deleted
    Then the ConfigMap "settings" does not exist

  @id:other-value
  Scenario: This must fail
    Then this YAML is present within 1 seconds
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: green}}
      """

  @id:misspelt
  Scenario: This must fail too
    When this YAML is applied
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, date: {colour: green}}
      """

  @id:not-ours
  Scenario: What the cluster had is left alone
    When this YAML is applied
      """
      {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: cluster-admin}, rules: []}
      """
